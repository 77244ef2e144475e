// A program that uses one feature through the library, and prints the result.
import { feature, taskyard, trial } from "./config.ts";

await using yard = await taskyard.Taskyard.open();
console.log(JSON.stringify(await feature.library!(yard, trial, taskyard)));
