// What the server needs of the layers beneath the library.
export { checked } from "../shared/config/check.ts";
export { budgetSchema } from "../shared/config/schema.ts";
export { noteColumns } from "./create/input.ts";
export { dataFolderOf, prepareDataFolder } from "../shared/redis/embedded/data-folder.ts";
export { readOptionsSchema } from "./rows-file.ts";
export { parseLabel } from "./parse-label.ts";
export { describeInterpreter, readOutcomeText } from "./remote-interpreter.ts";
export { forgetOptionsSchema } from "./call-options.ts";
