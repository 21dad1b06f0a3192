import { useLayoutEffect, useState } from "./lib.js";

/** A value that any module may set and any view may follow. */
export function cell(value) {
  const followers = new Set();
  return {
    get: () => value,
    set(next) {
      value = next;
      followers.forEach((follower) => follower());
    },
    follow(follower) {
      followers.add(follower);
      return () => followers.delete(follower);
    },
  };
}

export function useCell(source) {
  const [, redraw] = useState();
  useLayoutEffect(() => source.follow(() => redraw({})), [source]);
  return source.get();
}
