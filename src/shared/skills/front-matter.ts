import { parse } from "yaml";
import { z } from "zod";
import { checked } from "../config/check.ts";
import { messageOf, UsageError } from "../errors.ts";

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|$)/s;

const fields = z.object(
  {
    name: z
      .string("missing; add a line such as: name: refunds")
      .regex(
        /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,63}$/u,
        "use up to 64 letters, digits, dashes or underscores",
      ),
    description: z
      .string("missing; add a line that says what the skill does and when to use it")
      .overwrite((text) => text.trim().replaceAll(/\s+/g, " "))
      .min(1, "must not be empty")
      .max(1024, "use up to 1,024 characters, and put the rest below the front matter"),
  },
  "the front matter needs the lines name: and description:",
);

/** The name and description at the top of a SKILL.md. `file` names it in errors. */
export function readFrontMatter(text: string, file: string): z.output<typeof fields> {
  const [, yaml] = FRONT_MATTER.exec(text.replaceAll(/\r\n?/g, "\n")) ?? [];
  if (yaml === undefined) {
    throw new UsageError(
      `${file} has no front matter. Start it with a line ---, the lines name: and description:, and another ---.`,
    );
  }
  let written: unknown;
  try {
    // The failsafe schema keeps a name such as 2024 a string. The line break stands for the opening dashes.
    written = parse(`\n${yaml}`, { schema: "failsafe", logLevel: "error" });
  } catch (error) {
    const cause = messageOf(error).split(":\n")[0];
    throw new UsageError(
      `${file}: the front matter is not YAML: ${cause}. Put a value with a colon in quotes.`,
    );
  }
  return checked(fields, written, file);
}
