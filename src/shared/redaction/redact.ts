import { isDeepStrictEqual } from "node:util";
import type { Json, JsonText } from "../json.ts";
import { attachmentsIn } from "../model/attachments.ts";
import type { Message, Reply, Request } from "../model/message.ts";
import { allRulesToNotes } from "../schema/noted-rules.ts";
import { responseSchemaFor } from "../schema/response-schema.ts";
import { withinTime } from "../schema/time-limit.ts";
import { isObject } from "../schema/values.ts";
import { type AttemptOutcome, failed } from "../tasks/outcome.ts";
import { mayBeSlow, PATTERN_LIMIT_MS, tooSlowMessage } from "./patterns.ts";
import { Placeholders, type SourcedText } from "./placeholders.ts";
import { mapArgs, mapStrings, mapTexts } from "./request-texts.ts";
import type { PlaceholderEntry, Redaction, RedactRules } from "./rules.ts";

export interface Redacted {
  request: Request;
  /** Puts the values back in the message. The answer has them already, from the request's `checkAnswer`. */
  restore<R extends Reply>(reply: R): R;
}

const NOTE =
  "\n\nPrivate values have been replaced by placeholders in square brackets. Wherever you need such a value, write its placeholder exactly: it is replaced again before anything is checked or used.";
/** A provider that enforced these would keep the model from writing a placeholder. */
const ABOUT_VALUES = { noted: ["pattern", "format", "minLength", "maxLength"] };

const tables = new WeakMap<PlaceholderEntry[], Placeholders>();

function placeholdersOf(notes: NonNullable<Redaction["notes"]>): Placeholders {
  const entries = (notes.placeholders ??= []);
  if (!tables.has(entries)) tables.set(entries, new Placeholders(entries));
  return tables.get(entries)!;
}

/** The request as it may leave, or the failure of a task whose request may not. */
export function redact(request: Request, { rules, notes }: Redaction): Redacted | AttemptOutcome {
  const [file] = attachmentsIn(request.messages);
  if (file && !rules.allowed.includes("attachments")) {
    const message = `The attachment "${file.name}" can't be redacted, so it wasn't sent. To send attachments as they are, add "attachments" to allowUnredacted in the config.`;
    return failed({ code: "invalid_attachment", message });
  }
  const hideAll = (): Redacted =>
    notes ? inTask(request, placeholdersOf(notes), rules) : eachByItself(request, rules);
  if (!mayBeSlow(rules)) return hideAll();
  try {
    return withinTime(PATTERN_LIMIT_MS, hideAll);
  } catch (error) {
    return failed({ code: "agent_error", message: tooSlowMessage(error) });
  }
}

/** Marks its values as other people's at once, since a summary may retell it before any request has shown it. */
export function noteReference(text: string, redaction: Redaction): void {
  redact({ messages: [{ role: "user", text, referenceChars: text.length }] }, redaction);
}

function hide(request: Request, placeholders: Placeholders, rules: RedactRules): Request {
  const texts: SourcedText[] = [];
  mapTexts(request, (text, source) => (texts.push({ text, source }), text));
  const hidden = placeholders.hide(texts, rules).values();
  return mapTexts(request, () => hidden.next().value!);
}

function eachByItself(request: Request, rules: RedactRules): Redacted {
  const messages = request.messages.flatMap(
    (message) => hide({ messages: [message] }, new Placeholders(), rules).messages,
  );
  return { request: { ...request, messages }, restore: (reply) => reply };
}

function inTask(request: Request, placeholders: Placeholders, rules: RedactRules): Redacted {
  const { tools, schema, messages } = hide(request, placeholders, rules);
  const restore = (text: string): string => placeholders.restore(text);
  return {
    request: {
      ...request,
      // Clients keep what they have made of a list of tools.
      tools: isDeepStrictEqual(tools, request.tools) ? request.tools : tools,
      schema: schema && loosened(schema),
      messages: withNote(messages),
      checkAnswer(value) {
        const restored = mapStrings(value, restore);
        return request.schema === undefined
          ? { ok: true, value: JSON.stringify(restored) }
          : responseSchemaFor(request.schema).check(restored);
      },
    },
    restore(reply) {
      const { text, toolCalls } = reply.message;
      const calls = toolCalls && { toolCalls: toolCalls.map((call) => mapArgs(call, restore)) };
      return { ...reply, message: { ...reply.message, text: restore(text), ...calls } };
    },
  };
}

function loosened(schemaText: JsonText): JsonText {
  const schema = JSON.parse(schemaText) as Json;
  return isObject(schema) ? JSON.stringify(allRulesToNotes(schema, ABOUT_VALUES)) : schemaText;
}

/** Also where nothing was hidden, so that a role's tasks keep one prefix for the provider's cache. */
function withNote(messages: Message[]): Message[] {
  const [first] = messages;
  return first?.role === "system" ? messages.with(0, { ...first, text: first.text + NOTE }) : messages;
}
