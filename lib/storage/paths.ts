// Paths as a Storage takes them: local ones, and URLs.

import { basename, join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { UsageError } from '../base/errors.js'
import { type Message, message } from '../base/message.js'
import { IS_WINDOWS } from '../base/platform.js'
import { printable } from '../base/text.js'

/** What `path.join` makes of a URL. It would pass for a local folder called `s3:`. */
const MANGLED_URL = /^s3:[/\\](?!\/)/i

/** Undefined for a path that is not a URL. */
export function schemeOf(path: string): string | undefined {
  return /^([a-z][a-z\d+.-]+):\/\//i.exec(path)?.[1]
}

/** A path as a Storage takes it: a URL as it is, anything else resolved from the working folder. */
export function absolute(path: string): string {
  if (path.startsWith('file://')) return fileURLToPath(path)
  if (schemeOf(path)) return path.replace(/([^/:])\/+$/, '$1')
  if (MANGLED_URL.test(path))
    throw new UsageError(`${printable(path)} has lost a slash. Begin it with s3://.`)
  return resolve(path)
}

/** The same for something that takes no URL. */
export function localPath(path: string, name: Message): string {
  const located = absolute(path)
  if (schemeOf(located) === undefined) return located
  throw new UsageError(
    message`${name} must be on this machine, and ${printable(path)} is not. Give a local path.`,
  )
}

/** Whether a path follows Windows' rules: `\` divides it as `/` does, and letter case does not count. */
export function isWindowsPath(path: string): boolean {
  return IS_WINDOWS && schemeOf(path) === undefined
}

/** A path with `/` between its parts, as globs and the names of inputs have on every system. */
export function withSlashes(path: string): string {
  return isWindowsPath(path) ? path.replaceAll(sep, '/') : path
}

/** A name below another, both with slashes. Unlike `path.join`, this leaves the folder as it was typed. */
export function nameInside(folder: string, name: string): string {
  return folder === '' || folder.endsWith('/') ? folder + name : `${folder}/${name}`
}

/** The path of a name inside a folder. */
export function inside(folder: string, name: string): string {
  return schemeOf(folder) ? nameInside(folder, name) : join(folder, name)
}

/** The folder that holds a path, with its final separator, and the path's last part. */
export function splitPath(path: string): { folder: string; name: string } {
  const name = schemeOf(path) ? path.slice(path.lastIndexOf('/') + 1) : basename(path)
  return { folder: path.slice(0, path.lastIndexOf(name)), name }
}

/** The same for two canonical paths to one place, even where it does not exist yet. Only for comparing. */
export function pathKey(path: string): string {
  return isWindowsPath(path) ? withSlashes(path).toLowerCase() : path
}

/** Whether a canonical path is `folder` or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  return nameInside(pathKey(path), '').startsWith(nameInside(pathKey(folder), ''))
}

/** The folders in a name that has slashes, the deepest first: `a/b` and `a` for `a/b/c`. */
export function foldersAbove(name: string): string[] {
  const folders: string[] = []
  for (let end = name.lastIndexOf('/'); end > 0; end = name.lastIndexOf('/', end - 1))
    folders.push(name.slice(0, end))
  return folders
}

/** The same for names that the disks of macOS and Windows take for one. */
export function foldedName(name: string): string {
  return name.normalize().toLowerCase()
}

/** For sorting things whose names all differ. */
export function compareNames(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : 1
}
