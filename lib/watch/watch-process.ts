// Notes what job code reads of its environment, its working folder and its machine.

import os from 'node:os'
import { MACHINE_QUESTIONS } from './facts.js'
import type { ReadLog } from './read-log.js'
import { spyOn } from './spy.js'

export function watchProcess(log: ReadLog): void {
  spyOn(process, ['cwd'], () => log.noteRead('workingFolder'))
  for (const name of MACHINE_QUESTIONS) spyOn(os, [name], () => log.noteRead('machine', name))

  const noting =
    <T>(look: (target: object, name: string | symbol) => T) =>
    (target: object, name: string | symbol) => {
      if (typeof name === 'string' && !log.has('environment', '')) log.noteRead('variable', name)
      return look(target, name)
    }
  const watched = new Proxy(process.env, {
    get: noting(Reflect.get),
    has: noting(Reflect.has),
    getOwnPropertyDescriptor: noting(Reflect.getOwnPropertyDescriptor),
    set: (target, name, value) => Reflect.set(target, name, value),
    ownKeys(target) {
      log.noteRead('environment')
      return Reflect.ownKeys(target)
    },
  })
  process.env = watched
  // `structuredClone` refuses a proxy.
  spyOn(globalThis, ['structuredClone'], (args) => {
    if (args[0] === watched) args[0] = { ...watched }
  })
}
