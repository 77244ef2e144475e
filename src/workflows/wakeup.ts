/** Lets one loop sleep until it is woken. A wake-up that comes while it is awake ends its next sleep at once. */
export class Wakeup {
  #woken = Promise.withResolvers<void>();

  wake(): void {
    this.#woken.resolve();
  }

  async sleep(mostMs: number): Promise<void> {
    const timer = setTimeout(() => this.wake(), mostMs);
    await this.#woken.promise;
    clearTimeout(timer);
    this.#woken = Promise.withResolvers();
  }
}
