// A command whose stdout is a real terminal, and what that terminal shows.

import { spawn, spawnSync } from 'node:child_process'
import { onTestFinished } from 'vitest'
import { BIN } from './sandbox.js'

/** Runs its arguments with their stdout on a pseudo-terminal of 80 by 12, and copies what they write there. */
const RELAY = `
import fcntl, os, pty, struct, subprocess, sys, termios
screen, side = pty.openpty()
fcntl.ioctl(side, termios.TIOCSWINSZ, struct.pack('4H', 12, 80, 0, 0))
child = subprocess.Popen(sys.argv[1:], stdout=side)
os.close(side)
try:
    while chunk := os.read(screen, 65536): os.write(1, chunk)
except OSError: pass
sys.exit(child.wait())`

export const hasTerminals = Boolean(process.env.CI) || spawnSync('python3', ['-c', 'import pty']).status === 0

/** The lines that are left after moving up and erasing, which is all that Riffle does. */
function shownBy(written) {
  const lines = ['']
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's commands start with ESC.
  for (const [, count, command, text] of written.matchAll(/\x1b\[\??(\d*)([A-Za-z])|([^\x1b\r])/g)) {
    if (command === 'A') lines.splice(-count - 1, Infinity, '')
    else if (text === '\n') lines.push('')
    else if (text) lines[lines.length - 1] += text
  }
  return lines.slice(0, -1)
}

/** Starts `riffle` with its stdin left open. `screen` gives each line's words, without the bars. */
export function onTerminal(box, args) {
  const env = { ...process.env, TMPDIR: box.tmp, TERM: 'xterm' }
  const child = spawn('python3', ['-c', RELAY, process.execPath, BIN, ...args], { cwd: box.folder, env })
  onTestFinished(() => void child.stdin.destroy())
  const written = { stdout: '', stderr: '' }
  for (const name of Object.keys(written)) {
    child[name].setEncoding('utf8').on('data', (text) => {
      written[name] += text
    })
  }
  return {
    stdin: child.stdin,
    screen: () =>
      shownBy(written.stdout).map((line) => line.replace(/[█-▏]/g, '').trim().replace(/ +/g, ' ')),
    done: new Promise((resolve) =>
      child.on('close', (status) => resolve({ status, stderr: written.stderr })),
    ),
  }
}
