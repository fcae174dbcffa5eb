import { chmodSync, chownSync, constants, promises, readFileSync, statSync } from 'node:fs'
import { basename } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { write } from '../../dist/lib/index.js'
import { Committer } from '../../dist/lib/output/committer.js'
import { localDisk } from '../../dist/lib/storage/local-disk.js'
import { sandbox } from '../support/sandbox.js'

async function staged(box, content, overwrite = false) {
  const committer = await Committer.check(box.path('out'), overwrite)
  await committer.begin()
  await localDisk.makeFolder(committer.folderOf('attempt'))
  await localDisk.create(`${committer.folderOf('attempt')}/part-r-00000`, [Buffer.from(content)])
  await committer.commitTask('attempt', ['part-r-00000'])
  return committer
}

test("a second job leaves a running job's files alone, and loses cleanly", async () => {
  const box = sandbox()
  const [first, second] = [await staged(box, 'first'), await staged(box, 'second')]
  await first.commit()
  await expect(second.commit()).rejects.toThrow('written by something else')
  await second.abort()
  expect([box.parts('out'), box.list()]).toEqual([['first'], ['out']])
})

test('a job also loses if the other output appears after its last check', async () => {
  const box = sandbox()
  const committer = await staged(box, 'ours')
  const { rename } = localDisk
  const spy = vi.spyOn(localDisk, 'rename').mockImplementation((from, to) => {
    box.write('out/part-r-00000', 'theirs')
    return rename(from, to)
  })
  onTestFinished(() => spy.mockRestore())
  await expect(committer.commit()).rejects.toThrow('written by something else')
  await committer.abort()
  expect([box.parts('out'), box.list()]).toEqual([['theirs'], ['out']])
})

test('without overwrite, a file that appears after the last check is kept', async () => {
  const box = sandbox()
  async function isReplacing() {
    box.write('out', 'theirs')
    return false
  }
  const file = await localDisk.commitStrategy.stageFile({
    path: box.path('out'),
    overwrite: false,
    isReplacing,
  })
  await file.write([Buffer.from('ours')])
  await expect(file.commit()).rejects.toThrow('written by something else')
  await file.abort()
  expect([readFileSync(box.path('out'), 'utf8'), box.list()]).toEqual(['theirs', ['out']])
})

test('a file is still committed on a disk that has no hard links', async () => {
  const box = sandbox()
  const spy = vi.spyOn(promises, 'link').mockRejectedValue(Object.assign(new Error(), { code: 'EPERM' }))
  onTestFinished(() => spy.mockRestore())
  await pipeline(['ours'], write(box.path('out')))
  expect([readFileSync(box.path('out'), 'utf8'), box.list()]).toEqual(['ours\n', ['out']])
})

test('the names in the output are flushed before it is renamed, and its own name after', async () => {
  const box = sandbox()
  const committer = await staged(box, 'text')
  const calls = []
  for (const name of ['syncFolder', 'rename']) {
    const real = localDisk[name]
    const spy = vi.spyOn(localDisk, name).mockImplementation((path, ...rest) => {
      calls.push(`${name} ${basename(path)}`)
      return real(path, ...rest)
    })
    onTestFinished(() => spy.mockRestore())
  }
  await committer.commit()
  expect(calls).toEqual(['syncFolder new', 'rename new', `syncFolder ${basename(box.folder)}`])
})

test("--overwrite keeps a file that someone made from a job's part", async () => {
  const box = sandbox({ 'out/part-r-00000': 'old', 'out/part-r-00000.bak': 'mine' })
  await expect(staged(box, 'new', true)).rejects.toThrow("holds 'part-r-00000.bak'")
})

test.each([0o700, 0o2770])("--overwrite keeps the folder's mode %i, and its owners", async (mode) => {
  const box = sandbox({ 'out/part-r-00000': 'old' })
  if (process.getuid() === 0) chownSync(box.path('out'), 4242, 4343)
  chmodSync(box.path('out'), mode)
  const { uid, gid } = statSync(box.path('out'))
  const committer = await staged(box, 'new', true)
  expect(statSync(box.path(box.list()[0])).mode & 0o7777).toBe(mode)
  await committer.commit()
  expect(statSync(box.path('out'))).toMatchObject({ mode: constants.S_IFDIR | mode, uid, gid })
  expect(box.parts('out')).toEqual(['new'])
})
