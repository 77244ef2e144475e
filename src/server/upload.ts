import { createWriteStream } from "node:fs";
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { FastifyRequest } from "fastify";
import { type JsonObject, type ReadOptions, readRowsFile, UsageError } from "../index.ts";
import { parseJsonObject } from "../files/json-body.ts";
import { messageOf } from "../shared/errors.ts";
import { HttpError } from "./http-error.ts";
import { BODY_LIMITS, FILE_LIMIT } from "./limits.ts";

const FORM = 'Send multipart/form-data with a field "run" that holds JSON, and the rows as a file in "file".';

export interface Upload extends AsyncDisposable {
  /** The field `run`, not yet checked. */
  run: JsonObject;
  rows(options: ReadOptions): AsyncIterable<JsonObject>;
}

interface Received {
  run?: string;
  file?: { path: string; name: string };
}

async function receive(request: FastifyRequest, folder: string): Promise<Received> {
  const received: Received = {};
  for await (const part of request.parts()) {
    if (part.type === "field" && part.fieldname === "run") {
      if (part.valueTruncated) throw new HttpError(413, BODY_LIMITS);
      received.run = typeof part.value === "string" ? part.value : JSON.stringify(part.value);
    } else if (part.type === "file" && part.fieldname === "file") {
      // Of the client's name only the extension, which tells the format, reaches the disk.
      const path = join(folder, `rows${/^\.\w{1,10}$/.exec(extname(part.filename ?? ""))?.[0] ?? ""}`);
      await pipeline(part.file, createWriteStream(path));
      if (part.file.truncated) throw new HttpError(413, BODY_LIMITS, { field: "file", problem: FILE_LIMIT });
      received.file = { path, name: part.filename || "the file" };
    } else {
      throw new HttpError(400, `The form has a ${part.type} "${part.fieldname}". ${FORM}`);
    }
  }
  return received;
}

async function* rowsOf(file: NonNullable<Received["file"]>, options: ReadOptions): AsyncIterable<JsonObject> {
  try {
    yield* readRowsFile(file.path, options);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const named = (text: string): string => text.split(file.path).join(file.name);
    error.message = named(error.message);
    if (error.fault) error.fault.problem = named(error.fault.problem);
    throw error;
  }
}

/** Keeps the file in a private folder, since a workbook is read from its end. */
export async function receiveUpload(request: FastifyRequest): Promise<Upload> {
  if (!request.isMultipart()) throw new HttpError(415, FORM);
  const folder = await mkdtempDisposable(join(tmpdir(), "taskyard-upload-"));
  try {
    const { run, file } = await receive(request, folder.path).catch((error: unknown) => {
      const explained = error instanceof HttpError || "statusCode" in (error as Error);
      if (explained || "syscall" in (error as Error)) throw error;
      throw new HttpError(400, `Can't read the form: ${messageOf(error)}. ${FORM}`);
    });
    if (run === undefined || !file) throw new HttpError(400, FORM);
    return {
      run: parseJsonObject(run, 'the field "run"'),
      rows: (options) => rowsOf(file, options),
      [Symbol.asyncDispose]: () => folder.remove(),
    };
  } catch (error) {
    await folder.remove();
    throw error;
  }
}
