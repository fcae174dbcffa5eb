// A client of Node's debugger. Node 20 has no WebSocket, so this speaks the little of it that is needed.

import { EventEmitter, on, once } from 'node:events'
import { get } from 'node:http'
import { onTestFinished } from 'vitest'

export async function attach(url) {
  const headers = {
    Connection: 'Upgrade',
    Upgrade: 'websocket',
    'Sec-WebSocket-Key': Buffer.alloc(16).toString('base64'),
    'Sec-WebSocket-Version': 13,
  }
  const [, socket] = await once(get(url.replace('ws:', 'http:'), { headers }), 'upgrade')
  onTestFinished(() => void socket.destroy())
  const events = new EventEmitter()
  const scripts = []
  events.on('Debugger.scriptParsed', (script) => scripts.push(script))
  const pauses = on(events, 'Debugger.paused')

  let unread = Buffer.alloc(0)
  socket.on('error', () => {})
  socket.on('data', (chunk) => {
    unread = Buffer.concat([unread, chunk])
    while (unread.length >= 10) {
      const short = unread[1]
      const start = { 126: 4, 127: 10 }[short] ?? 2
      const end =
        start +
        (start === 2
          ? short
          : unread.readUInt16BE(start - 2) + (start === 10 ? unread.readUInt16BE(6) << 16 : 0))
      if (unread.length < end) return
      const message = JSON.parse(unread.toString('utf8', start, end))
      unread = unread.subarray(end)
      events.emit(message.method ?? `answer ${message.id}`, message.params ?? message)
    }
  })

  let lastId = 0
  return {
    scripts,
    nextPause: async () => (await pauses.next()).value[0].callFrames[0],
    async send(method, params = {}) {
      const body = Buffer.from(JSON.stringify({ id: ++lastId, method, params }).padEnd(126))
      // One text frame, with a length of two bytes and a mask of zeros.
      socket.write(Buffer.concat([Buffer.of(0x81, 0xfe, body.length >> 8, body.length, 0, 0, 0, 0), body]))
      const [{ result, error }] = await once(events, `answer ${lastId}`)
      if (error) throw new Error(error.message)
      return result
    },
  }
}
