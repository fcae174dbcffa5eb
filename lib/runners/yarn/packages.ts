// Copies an installed package, with all that it depends on, so that it loads from somewhere else.

import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import { dependenciesOf } from '../installed.js'

/** Folders by package name. */
type Packages = ReadonlyMap<string, string>

/** `visible` is what the folders above `target` already provide. */
export async function copyPackage(root: string, target: string, visible: Packages): Promise<void> {
  const nested = join(root, 'node_modules')
  await cp(root, target, { recursive: true, dereference: true, filter: (path) => path !== nested })
  const missing = [...dependenciesOf(root)].filter(([name, folder]) => visible.get(name) !== folder)
  await copyPackages(new Map(missing), target, visible)
}

/** Makes these packages the `node_modules` of `folder`. */
export async function copyPackages(
  packages: Packages,
  folder: string,
  visible: Packages = new Map(),
): Promise<void> {
  const provided = new Map([...visible, ...packages])
  for (const [name, root] of packages) await copyPackage(root, join(folder, 'node_modules', name), provided)
}
