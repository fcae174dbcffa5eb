/** Seconds to about three significant digits. */
export function formatSeconds(seconds) {
  return seconds.toFixed(seconds < 1 ? 3 : seconds < 10 ? 2 : 1)
}

/** A race's name, with the size of its input before compression where that is worth saying. */
export function raceTitle({ name, inputBytes = 0 }) {
  return inputBytes < 1e5 ? name : `${name} (${Number((inputBytes / 1e6).toPrecision(3))} MB)`
}
