// Reports every `import` in this thread, through the hooks that this version of Node has.

import Module, { type ResolveFnOutput, type ResolveHookContext } from 'node:module'
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads'
import type { Resolved } from './import-hooks.js'
import type { ReadLog } from './read-log.js'

type Resolve = (specifier: string, context: ResolveHookContext) => ResolveFnOutput
/** Since Node 22.15. */
type RegisterHooks = (hooks: { resolve(...args: [...Parameters<Resolve>, Resolve]): ResolveFnOutput }) => void

/** Before Node 22.15 this costs a thread. */
export function watchImports(log: ReadLog, note: (resolved: Resolved) => void): void {
  const onResolved = (resolved: Resolved) => log.unwatched(() => note(resolved))
  const { registerHooks } = Module as { registerHooks?: RegisterHooks }
  if (registerHooks) {
    registerHooks({
      resolve(specifier, context, next) {
        const { parentURL } = context
        let found: ResolveFnOutput | undefined
        try {
          found = next(specifier, context)
          return found
        } finally {
          onResolved({ specifier, parentURL, url: found?.url })
        }
      },
    })
    return
  }

  const { port1: inbox, port2: outbox } = new MessageChannel()
  Module.register('./import-hooks.js', import.meta.url, { data: outbox, transferList: [outbox] })
  inbox.on('message', onResolved).unref()
  log.catchUp = () => {
    for (let next = receiveMessageOnPort(inbox); next; next = receiveMessageOnPort(inbox)) note(next.message)
  }
}
