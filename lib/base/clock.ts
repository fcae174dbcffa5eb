/**
 * `performance.now`, for code that runs once a batch. It is bound before `--state` starts to watch the clock,
 * which costs a stack trace for each call.
 */
export const clockMs = performance.now.bind(performance)
