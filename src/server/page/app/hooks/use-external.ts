import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside the components, read again whenever `target` fires `event`. */
export function useExternal<Value>(target: EventTarget, event: string, read: () => Value): Value {
  const [value, setValue] = useState(read);
  useLayoutEffect(() => {
    const update = (): void => setValue(read());
    target.addEventListener(event, update);
    return () => target.removeEventListener(event, update);
  }, [target, event]);
  return value;
}

export function useVisible(): boolean {
  return useExternal(document, "visibilitychange", () => !document.hidden);
}
