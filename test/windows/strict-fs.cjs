// Loaded into every process and thread under test. It refuses what Windows would, and Wine lets through.

const fs = require('node:fs')
const { syncBuiltinESMExports } = require('node:module')
const { parse, resolve, sep } = require('node:path')

const FORBIDDEN = /[<>:"|?*\p{Cc}]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/iu

function refuse(code, what) {
  // Also on stderr, in case the caller swallows the error.
  fs.writeSync(2, `FORBIDDEN ON WINDOWS: ${what}\n`)
  throw Object.assign(new Error(`${code}: ${what}`), { code })
}

function checkName(path) {
  const whole = resolve(String(path))
  const names = whole.slice(parse(whole).root.length).split(sep)
  if (names.some((name) => FORBIDDEN.test(name))) refuse('EINVAL', `the name ${whole}`)
}

const CHECKS = {
  mkdir: checkName,
  writeFile: (path) => typeof path === 'string' && checkName(path),
  open: (path, flags = 'r') => flags !== 'r' && flags !== 0 && checkName(path),
  rename: (_from, to) => checkName(to),
  link: (_from, to) => checkName(to),
  copyFile: (_from, to) => checkName(to),
  symlink(target, path, type) {
    if (type !== 'junction' || !fs.statSync(target).isDirectory())
      refuse('EPERM', `the symbolic link ${path}`)
  },
}

for (const [name, check] of Object.entries(CHECKS)) {
  const { [`${name}Sync`]: blocking } = fs
  const { [name]: promised } = fs.promises
  fs[`${name}Sync`] = (...args) => {
    check(...args)
    return blocking(...args)
  }
  fs.promises[name] = async (...args) => {
    check(...args)
    return promised(...args)
  }
}

const { open } = fs.promises
fs.promises.open = async (path, flags, mode) => {
  const file = await open(path, flags, mode)
  if (String(flags).startsWith('a'))
    file.truncate = async () => refuse('EPERM', `truncating ${path} to append`)
  if ((await file.stat()).isDirectory())
    file.sync = async () => refuse('EPERM', `flushing the folder ${path}`)
  return file
}

syncBuiltinESMExports()
