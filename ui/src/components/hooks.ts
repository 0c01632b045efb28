import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";

/** A value that follows `value` once that has stood still for a moment. */
export function useSettled<T>(value: T, ms = 200): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

/** A handler that keeps its identity and calls the latest `handle`, so that what it is passed to is not drawn again. */
export function useStable<A extends unknown[]>(handle: (...args: A) => void) {
  const latest = useRef(handle);
  useLayoutEffect(() => {
    latest.current = handle;
  });
  return useCallback((...args: A) => latest.current(...args), []);
}
