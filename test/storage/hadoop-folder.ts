import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { siteXml } from '../cluster/hadoop/home.js'

/** A configuration folder that lasts for one test: core-site.xml with these settings, and other files. */
export function configFolder(settings, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'riffle-conf-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [name, text] of Object.entries({ 'core-site.xml': siteXml(settings), ...files })) {
    writeFileSync(join(folder, name), text)
  }
  return folder
}
