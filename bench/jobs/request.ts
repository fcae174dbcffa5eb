/** An access log line. Groups: 1 client, 2 day, 3 hour, 4 minute, 5 second, 6 path, 7 status, 8 bytes. */
export const REQUEST =
  /^(\S+) \S+ \S+ \[(\d\d)\/\w+\/\d+:(\d\d):(\d\d):(\d\d) [^\]]*\] "\S+ (\S+) [^"]*" (\d+) (\d+)/

/** The time of a request that `REQUEST` matched, in seconds within its month. */
export function secondsOf(request: RegExpExecArray): number {
  return ((Number(request[2]) * 24 + Number(request[3])) * 60 + Number(request[4])) * 60 + Number(request[5])
}

/** Counts the sessions in ascending times: a gap of over 30 minutes starts a new one. */
export function countSessions(times: Iterable<number>): number {
  let sessions = 0
  let previous = -Infinity
  for (const time of times) {
    if (time - previous > 1800) sessions++
    previous = time
  }
  return sessions
}
