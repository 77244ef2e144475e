import type { FastifyError } from "fastify";
import {
  ApprovalDecidedError,
  ApprovalNotFoundError,
  type Fault,
  RunExistsError,
  RunNotFoundError,
  SignatureError,
  UsageError,
  WorkflowNotFoundError,
} from "../index.ts";
import { DISK_FULL, isDiskFull } from "../shared/errors.ts";
import { BODY_LIMITS } from "./limits.ts";

const NAMES = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  409: "Conflict",
  413: "TooLarge",
  415: "UnsupportedType",
  500: "ServerError",
  503: "Unavailable",
  507: "DiskFull",
} as const;

type Status = keyof typeof NAMES;

/** A refusal whose message is meant for the client. */
export class HttpError extends Error {
  readonly status: Status;
  readonly fault: Fault | undefined;

  constructor(status: Status, message: string, fault?: Fault) {
    super(message);
    this.name = NAMES[status];
    this.status = status;
    this.fault = fault;
  }

  get body(): { error: { name: string; message: string } & Partial<Fault> } {
    return { error: { name: this.name, message: this.message, ...this.fault } };
  }
}

function statusOf(error: UsageError): Status {
  if (error instanceof SignatureError) return 401;
  if (error instanceof WorkflowNotFoundError) return 404;
  if (error instanceof RunNotFoundError || error instanceof ApprovalNotFoundError) return 404;
  if (error instanceof RunExistsError || error instanceof ApprovalDecidedError) return 409;
  return 400;
}

export function toHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof UsageError) return new HttpError(statusOf(error), error.message, error.fault);
  if (isDiskFull(error)) return new HttpError(507, DISK_FULL);
  const { statusCode = 500, message } = error as FastifyError;
  if (statusCode === 413) return new HttpError(413, BODY_LIMITS);
  if (statusCode === 415 || statusCode === 406) {
    return new HttpError(415, "Send Content-Type: application/json, or multipart/form-data for an upload.");
  }
  if (statusCode < 500) return new HttpError(400, message);
  return new HttpError(500, "The server failed. Its log has the cause.");
}
