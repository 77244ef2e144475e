import type { Attachment, Message } from "./message.ts";

/** About 1,500 tokens for an image, and as many for each 50 kB of a PDF, which is a page or so. */
const ATTACHMENT_CHARS = 6000;
const PDF_PAGE_BASE64_CHARS = 67_000;

export function attachmentsIn(messages: Message[]): Attachment[] {
  const files: Attachment[] = [];
  for (const message of messages)
    if ("attachments" in message && message.attachments) files.push(...message.attachments);
  return files;
}

export const isLinkedPdf = (file: Attachment): boolean => file.kind === "pdf" && "url" in file;

export function attachmentUrl(file: Attachment): string {
  return "url" in file ? file.url : `data:${file.mediaType};base64,${file.base64}`;
}

/** What to add to a body's length, so that attachments count by their tokens and not by their bytes. */
export function attachmentChars(messages: Message[]): number {
  let chars = 0;
  for (const file of attachmentsIn(messages)) {
    const size = "base64" in file ? file.base64.length : 0;
    const pages = file.kind === "pdf" ? Math.ceil(size / PDF_PAGE_BASE64_CHARS) || 1 : 1;
    chars += ATTACHMENT_CHARS * pages - size;
  }
  return chars;
}
