// Paths as a Storage takes them: local ones, and URLs.

import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

/** Undefined for a path that is not a URL. */
export function schemeOf(path: string): string | undefined {
  return /^([a-z][a-z\d+.-]+):\/\//i.exec(path)?.[1]
}

/** A path as a Storage takes it: a URL as it is, anything else resolved from the working folder. */
export function absolute(path: string): string {
  if (path.startsWith('file://')) return fileURLToPath(path)
  return schemeOf(path) ? path.replace(/([^/:])\/+$/, '$1') : resolve(path)
}

/** A name inside a folder. Unlike `path.join`, this leaves a URL's slashes alone. */
export function inside(folder: string, name: string): string {
  return folder === '' || folder.endsWith('/') ? folder + name : `${folder}/${name}`
}

/** The folder that holds a path, with its final slash, and the path's last part. */
export function splitPath(path: string): { folder: string; name: string } {
  const cut = path.lastIndexOf('/') + 1
  return { folder: path.slice(0, cut), name: path.slice(cut) }
}

/** Whether a canonical path is `folder` or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(inside(folder, ''))
}

/** For sorting things whose names all differ. */
export function compareNames(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : 1
}
