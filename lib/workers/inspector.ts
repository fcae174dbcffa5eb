// Node's debugger. The thread that runs the job listens itself, so a client sees an ordinary program with one thread.

/** Whoever can connect can run code, so no other address is offered. */
const HOST = '127.0.0.1'

const INSPECT_FLAGS =
  /(?<!\S)"?--(?:inspect[-_]port"?\s+\S+|inspect(?:[-_](?:brk|wait|port))?(?:=\S*)?"?)(?!\S)/g

/** `NODE_OPTIONS` for a process of ours, which must not ask for its parent's port or wait for a client. */
export function withoutInspector(nodeOptions: string | undefined): string | undefined {
  return nodeOptions?.replace(INSPECT_FLAGS, '')
}

/** Listens on the port, or on a free one if that is taken, and blocks until a client has attached. */
export function waitForDebugger(port: number): void {
  const inspector = process.getBuiltinModule('node:inspector')
  inspector.close() // an editor's auto-attach may have opened it
  inspector.open(port, HOST)
  if (inspector.url() === undefined) {
    inspector.close()
    inspector.open(0, HOST)
  }
  inspector.waitForDebugger()
}
