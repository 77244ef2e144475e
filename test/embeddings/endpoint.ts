import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../support/http.ts";

/** Counts of letters, so that texts with the same letters are alike. */
export const letters = (text: string) =>
  Array.from("abcdefghijklmnopqrstuvwxyz", (letter) => text.toLowerCase().split(letter).length - 1);

type Refusal = { status: number; message: string } | undefined | false;

/** A stand-in for OpenAI's `/embeddings`, from its API reference. A token is a character. */
export async function startEmbeddings({
  vectorOf = letters,
  refuse = (_input: string[]): Refusal | Promise<Refusal> => undefined,
} = {}) {
  /** Each text that was paid for. */
  const embedded: string[] = [];
  const server = createServer(async (request, response) => {
    const { input, model } = (await json(request)) as { input: string[]; model: string };
    const refusal =
      request.url === "/v1/embeddings" ? await refuse(input) : { status: 404, message: "Not found" };
    response.writeHead(refusal ? refusal.status : 200, { "content-type": "application/json" });
    if (refusal) return void response.end(JSON.stringify({ error: { message: refusal.message } }));
    embedded.push(...input);
    const data = input.map((text, index) => ({ object: "embedding", index, embedding: vectorOf(text) }));
    const tokens = input.join("").length;
    const usage = { prompt_tokens: tokens, total_tokens: tokens };
    response.end(JSON.stringify({ object: "list", model, data: data.toReversed(), usage }));
  });
  const baseUrl = `${await listen(server)}/v1`;
  return { embedded, model: { name: "test-embed", baseUrl, price: { input: 1000, output: 0 } } };
}
