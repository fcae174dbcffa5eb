// Runs in Node's loader thread, and tells the worker of each `import` that is resolved there.

import type { InitializeHook, ResolveHook } from 'node:module'
import type { MessagePort } from 'node:worker_threads'

/** One attempt at finding a module. It has no `url` if it failed. */
export interface Resolved {
  readonly specifier: string
  readonly parentURL?: string
  readonly url?: string
}

let worker: MessagePort

export const initialize: InitializeHook<MessagePort> = (port) => {
  worker = port
}

export const resolve: ResolveHook = async (specifier, context, next) => {
  const { parentURL } = context
  let url: string | undefined
  try {
    const found = await next(specifier, context)
    url = found.url
    return found
  } finally {
    worker.postMessage({ specifier, parentURL, url } satisfies Resolved)
  }
}
