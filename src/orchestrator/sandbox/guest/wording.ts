const MOST_LISTED = 100;

export function listOf(names: string[]): string {
  if (names.length === 0) return "none";
  const listed = names.slice(0, MOST_LISTED).map(quoted).join(", ");
  return names.length > MOST_LISTED ? `${listed} and ${names.length - MOST_LISTED} more` : listed;
}

export function quoted(name: string): string {
  return JSON.stringify(cut(name, 100));
}

export function cut(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `${text.slice(0, maxChars).toWellFormed()}… (${text.length - maxChars} more characters)`;
}

export function unknownRole(role: string, roles: string[]): string {
  return `there is no role ${quoted(role)}. The roles are: ${listOf(roles)}.`;
}
