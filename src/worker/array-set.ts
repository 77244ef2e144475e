/**
 * A set whose members come and go by the thousand each second. V8's `Set` keeps deleted members in the tables that it
 * has replaced, where they outlive minor collections, and with them all that a finished task held.
 */
export class ArraySet<T> {
  readonly #members: T[] = [];

  get size(): number {
    return this.#members.length;
  }

  /** In no particular order. */
  values(): ArrayIterator<T> {
    return this.#members.values();
  }

  /** The member must be new. */
  add(member: T): void {
    this.#members.push(member);
  }

  delete(member: T): void {
    const index = this.#members.indexOf(member);
    if (index === -1) return;
    this.#members[index] = this.#members.at(-1)!;
    this.#members.pop();
  }
}
