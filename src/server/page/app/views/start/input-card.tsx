import type { VNode } from "preact";
import { excerpt, plural } from "../../../../../display/figures.ts";
import { resultText } from "../../../../../display/outcome-text.ts";
import type { Preview } from "../../api/replies.ts";
import type { Loading } from "../../hooks/use-load.ts";
import { Field, FieldError } from "../../parts/form.tsx";
import { Icon } from "../../parts/icon.tsx";
import { Card } from "../../parts/layout.tsx";
import { Skeleton } from "../../parts/states.tsx";
import { type DraftProps, sentColumns, labelColumnOf } from "./draft.ts";

const CELL_CHARS = 60;
const FORMATS = { csv: "CSV", tsv: "TSV", xlsx: "Excel", json: "JSON", jsonl: "JSON Lines" };

function FileChooser({ draft: { file, fileNumber }, edit }: DraftProps): VNode {
  const choose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    if (input.files?.[0]) edit({ file: input.files[0], fileNumber: fileNumber + 1 });
    // So that choosing the same file again, once it has been corrected, is a change too.
    input.value = "";
  };
  return (
    <div class="field">
      <div class="chooser">
        <label>
          <input type="file" aria-label="Input file" onChange={choose} />
          <span class="button">{file ? "Choose another" : "Choose a file"}</span>
          {file ? (
            <strong>{file.name}</strong>
          ) : (
            <span class="muted">CSV, Excel, JSON or JSON Lines. Optional.</span>
          )}
        </label>
        {file && (
          <button
            type="button"
            class="quiet"
            aria-label="Remove the file"
            onClick={() => edit({ file: undefined, reading: {} })}
          >
            <Icon name="cross" />
          </button>
        )}
      </div>
      <FieldError name="file" />
    </div>
  );
}

function FirstRows({
  draft,
  edit,
  preview: { columns, firstRows },
}: DraftProps & { preview: Preview }): VNode {
  const sent = sentColumns(draft, columns);
  const labelColumn = labelColumnOf(draft, columns);
  const toggle = (column: string): void => {
    const others = draft.leftOut.filter((each) => each !== column);
    edit({ leftOut: sent.includes(column) ? [...others, column] : others });
  };
  return (
    <div class="field">
      <div class="scroll preview" tabIndex={0}>
        <table aria-label="First rows">
          <thead>
            <tr>
              {columns.map((column) => (
                <th scope="col" key={column}>
                  <label class="line">
                    <input
                      type="checkbox"
                      checked={sent.includes(column)}
                      disabled={column === labelColumn}
                      onChange={() => toggle(column)}
                    />
                    <bdi>{excerpt(column, CELL_CHARS)}</bdi>
                  </label>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {firstRows.map((row) => (
              <tr>
                {columns.map((column) => (
                  <td key={column} class={sent.includes(column) ? undefined : "unsent"}>
                    <bdi>{Object.hasOwn(row, column) && excerpt(resultText(row[column]!), CELL_CHARS)}</bdi>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <small>Only the ticked columns reach the script and the model.</small>
      <FieldError name="columns" />
    </div>
  );
}

function LabelFields({ draft, columns }: Pick<DraftProps, "draft"> & { columns: string[] }): VNode {
  const labelColumn = labelColumnOf(draft, columns);
  return (
    <div class="columns pairs">
      <Field
        label="Column with the right answers"
        name="labels"
        hint="The run is scored against it. No model sees it."
      >
        <select name="labelColumn" value={labelColumn ?? ""}>
          <option value="">None</option>
          {columns.map((column) => (
            <option key={column} value={column}>
              {excerpt(column, CELL_CHARS)}
            </option>
          ))}
        </select>
      </Field>
      {labelColumn !== undefined && (
        <Field label="Field of the result to score" hint='A dot, ".", is the whole result.'>
          <input name="labelField" defaultValue={draft.fields.labelField} placeholder={labelColumn} />
        </Field>
      )}
    </div>
  );
}

function Reading({ draft: { reading }, edit }: DraftProps): VNode {
  // Each change sends the file again, so it counts once the field is left, and not at each key.
  const onChange = (name: string) => (event: { currentTarget: { value: string } }) =>
    edit({ reading: { ...reading, [name]: event.currentTarget.value } });
  const field = (name: string, label: string, hint: string, min?: number): VNode => {
    const props = { defaultValue: reading[name], onChange: onChange(name) };
    return (
      <Field label={label} name={name} hint={hint}>
        {min === undefined ? <input {...props} /> : <input type="number" min={min} {...props} />}
      </Field>
    );
  };
  return (
    <details>
      <summary>How to read the file</summary>
      <div class="columns reading">
        <Field label="Format" name="format">
          <select value={reading.format ?? ""} onChange={onChange("format")}>
            <option value="">As the file's name says</option>
            {Object.entries(FORMATS).map(([format, title]) => (
              <option value={format}>{title}</option>
            ))}
          </select>
        </Field>
        {field("encoding", "Encoding", "From Excel, often windows-1252.")}
        {field("delimiter", "Delimiter", 'The character between columns, or "tab".')}
        {field("sheet", "Sheet", "Its name, or its place from 1.")}
        {field("headerRow", "Header row", "The line that names the columns, below any title.", 1)}
        {field("footerRows", "Footer rows", "How many rows to leave out at the end.", 0)}
      </div>
    </details>
  );
}

export function InputCard({ preview, ...props }: DraftProps & { preview: Loading<Preview | null> }): VNode {
  const { draft } = props;
  const { value, error } = preview;
  return (
    <Card
      title="Input"
      aside={value && `${plural(value.rows, "row")}, ${plural(value.columns.length, "column")}`}
    >
      <div class="body stack">
        <FileChooser {...props} />
        {draft.file && !value && !error && <Skeleton />}
        {value && value.rows > 0 && (
          <>
            <FirstRows {...props} preview={value} />
            <LabelFields draft={draft} columns={value.columns} />
          </>
        )}
        {draft.file && <Reading {...props} />}
      </div>
    </Card>
  );
}
