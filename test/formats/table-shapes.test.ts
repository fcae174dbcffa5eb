// Tables that are separated by spaces, and tables with no header.

import { describe, expect, test } from 'vitest'
import { formatsFitting } from '../../dist/lib/formats/registry.js'
import { csv, tsv } from '../../dist/lib/index.js'
import { answer } from '../query/in-process.js'
import { attempt, recordsIn } from './in-memory.js'

const FLOWS = `version account-id srcaddr bytes start action log-status
2 011122223333 192.0.2.1 4249 1709287200 REJECT OK
2 011122223333 - - 1709373600 - NODATA
`

describe('spaces', () => {
  const formatsOf = (text) => formatsFitting('file', text.split('\n')).map(({ name }) => name)

  test.each([
    FLOWS,
    'srcaddr dstaddr action',
    'host status ms\nweb1 ok 12\nweb2 ok -',
    'name city age\nann Oslo 31\nbo Rome 4',
    'timestamp cpu\n2024-03-01T10:00:00Z 0.5\n2024-03-01T10:01:00Z 0.7',
    'NAME    STATUS\nweb     Running\nworker  Pending',
    '  PID TTY     %CPU\n    1 ?        0.5\n20417 pts/0   12.0',
  ])('%j is a table', (text) => expect(formatsOf(text)).toEqual(['spaces']))

  test.each([
    'roses are red\nviolets are blue\nsugar tastes sweet',
    'one two three\nfour five six',
    'Shopping list\napples 3\npears 4',
    'starting job queue\nGET /a 200\nPOST /b 404',
    'server ready now\nworker 1 started\nworker 2 started',
    'INFO   cache  ready\nWARN   disk   90',
    'apples 3\npears 4',
    'PID  COMMAND\n1    init\n2    sleep 5',
    'NAME   PORTS   STATUS\nweb    80      up\ndb             up 5h',
  ])('%j is not', (text) => expect(formatsOf(text)).not.toContain('spaces'))

  test.each([
    [{ by: 'account_id', agg: 'sum(bytes), count(srcaddr)' }, '011122223333\t4249\t1\n'],
    [{ since: '2024-03-02', select: 'time, action == null' }, '2024-03-02T10:00:00.000Z\ttrue\n'],
    [{ format: 'csv', until: '2024-03-02', select: 'log_status' }, 'OK\n'],
  ])('a flow log answers %j', async (question, expected) => {
    expect(await answer(FLOWS, question)).toBe(expected)
  })

  test('a run is one separator, - is empty, and a short row is refused, at every split size', async () => {
    const text = '  a   b  \r\n 1   "x  y"\n-  "-"  \n2 \n'
    for (let splitBytes = 1; splitBytes <= text.length; splitBytes++) {
      expect(await attempt(csv({ separator: 'spaces' }), text, { splitBytes })).toMatchObject({
        records: [
          { a: '1', b: 'x  y' },
          { a: '', b: '-' },
        ],
        rejected: [{ text: '2 ' }],
      })
    }
  })

  test('one space as the separator keeps empty fields, and -', async () => {
    expect(await recordsIn(csv({ separator: ' ' }), 'a b c\n-  1\n')).toEqual([{ a: '-', b: '', c: '1' }])
  })
})

describe('a first row', () => {
  test.each([
    '2024-03-01 10:00:00,INFO,5\n2024-03-01 10:00:01,WARN,6',
    'ann,30,5.5\nbo,31,6',
    'ann,,5\nbo,31,6',
    'ann,NA,5\nbo,31,6',
    '1,2,3\n7,1,9',
    '5\n6\n7',
    'ann,1990\nbo,1985',
    'ann,2019,2020\nbo,2018,2021',
    'a,1,2,3\nb,4,5,6',
    '192.0.2.1,GET\n192.0.2.20,POST',
    'Mar 1 10:00:00,up\nMar 1 10:00:05,down',
    'c9a646d3-9c61-4cb7,ann\n16fd2706-8baf-433b,bo',
    'tea;x;1,50\nrice;y;7\noil;z;1.200,25',
    'ann,30',
  ])('like the rest is not taken for a header: %j', async (text) => {
    const { error } = await attempt(csv(), text)
    expect(error.message).toMatch(/looks like data.*{ columns }.*{ header: true }/)
    expect(await recordsIn(csv({ header: true }), text)).toHaveLength(text.split('\n').length - 1)
  })

  test.each([
    'country,2019,2020\nPeru,1.5,2.5\nChad,2010,7',
    'country,2020,2019\nPeru,15,25',
    'country,2019\nPeru,15',
    '2019,2020\n1,2',
    'country,2020-01-22,1/23/20\nPeru,1,2',
    'region,0-4,5-9\nnorth,120,130',
    'shop,202401,202402\nx,5,1',
    'size,10,20,30\nsmall,4,9,2',
    'size,1,2,5,10,50\nsmall,4,9,2,3,3',
    ',5,7\nx,1,2',
    '0,1,2\n0.5,0.1,0.7',
    'name,score,100\nann,5,7',
    'ann,Oslo\nbo,Rome',
    'country,2019,2020',
    'id,name',
  ])('of names is a header: %j', async (text) => {
    expect(await recordsIn(csv(), text)).toHaveLength(text.split('\n').length - 1)
  })

  test('is settled by the options of a program or of a query', async () => {
    await expect(recordsIn(tsv(), '1\t2\n3\t4')).rejects.toThrow('looks like data')
    expect(await recordsIn(csv({ types: { 5: 'number' } }), '5\n6')).toEqual([{ 5: 6 }])
    const count = (flags) => answer('a,5\nb,6\n', { format: 'csv', flags, agg: 'count()' })
    await expect(count({})).rejects.toThrow('looks like data')
    expect([await count({ '--header': '' }), await count({ '--columns': 'x,y' })]).toEqual(['1\n', '2\n'])
  })
})
