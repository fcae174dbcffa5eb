// Preloaded into every process and thread of a job. It numbers their operations on one folder, through a log
// that they share, and spoils the one that FAULT names.

const fs = require('node:fs')
const { syncBuiltinESMExports } = require('node:module')
const { resolve } = require('node:path')

const { folder, log, number, kind } = JSON.parse(process.env.FAULT)
const real = { ...fs }
const logFd = real.openSync(log, 'a+')
const paths = new Map()

/** Whether this is the operation to spoil, by a fault that is not an error. */
function strikes(operation, given) {
  const path = typeof given === 'string' ? resolve(given) : ''
  if (!path.startsWith(folder)) return false
  const line = `${operation} ${path.slice(folder.length)} ${Math.random()}`
  real.writeSync(logFd, `${line}\n`)
  const text = Buffer.alloc(real.fstatSync(logFd).size)
  real.readSync(logFd, text, 0, text.length, 0)
  if (String(text).split('\n').indexOf(line) !== number) return false
  if (kind === 'kill') process.kill(process.pid, 'SIGKILL')
  if (!kind.startsWith('E')) return true
  throw Object.assign(new Error(`${kind}: a fault, ${operation} '${path}'`), { code: kind })
}

function spoiled(bytes) {
  if (kind === 'short') return bytes.subarray(0, bytes.length >> 1)
  const at = (number * 7) % bytes.length
  return Buffer.from(bytes).fill(bytes[at] ^ 16, at, at + 1)
}

for (const name of ['stat', 'mkdir', 'rm', 'rename', 'readdir', 'writeFile', 'appendFile']) {
  const promised = fs.promises[name]
  fs.promises[name] = async (path, ...rest) => {
    strikes(name, path)
    return promised(path, ...rest)
  }
  fs[`${name}Sync`] = (path, ...rest) => {
    strikes(name, path)
    return real[`${name}Sync`](path, ...rest)
  }
}

fs.openSync = (path, ...rest) => {
  strikes('open', path)
  const fd = real.openSync(path, ...rest)
  paths.set(fd, path)
  return fd
}
fs.readSync = (fd, ...rest) => {
  strikes('read', paths.get(fd))
  return real.readSync(fd, ...rest)
}
fs.writeSync = (fd, bytes, at, ...rest) =>
  strikes('write', paths.get(fd))
    ? real.writeSync(fd, spoiled(bytes.subarray(at)))
    : real.writeSync(fd, bytes, at, ...rest)
fs.closeSync = (fd) => {
  const path = paths.get(fd)
  paths.delete(fd)
  real.closeSync(fd)
  strikes('close', path)
}

const { open } = fs.promises
fs.promises.open = async (path, ...rest) => {
  strikes('open', path)
  const file = await open(path, ...rest)
  const { fd } = file
  paths.set(fd, path)
  for (const name of ['sync', 'close']) {
    const method = file[name].bind(file)
    file[name] = async () => {
      if (name === 'close') paths.delete(fd)
      await method()
      strikes(name, path)
    }
  }
  return file
}

syncBuiltinESMExports()
