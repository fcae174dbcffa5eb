// The notices that a bundle owes to the packages in it.

import { readdirSync, readFileSync } from 'node:fs'
import { join, sep } from 'node:path'

/** A comment for each package that one of these modules belongs to. */
export function licencesOf(paths) {
  const folders = paths.flatMap(
    (path) => /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path.replaceAll(sep, '/')) ?? [],
  )
  return [...new Set(folders)].sort().map((folder) => {
    const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json')))
    const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one))
    return `/*! Includes ${name}.\n\n${file ? readFileSync(join(folder, file)) : `Licence: ${license}\n`}*/`
  })
}
