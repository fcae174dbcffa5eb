import { expect, test } from 'vitest'
import { clusterSandbox, ON_YARN } from './support.js'

test('a query writes partitions of Parquet, with a schema that no one task could know', async () => {
  const box = await clusterSandbox({
    'in/1': '{"k":"b:1","v":1,"late":null}\n{"k":"a","v":2}\n',
    'in/2': '{"k":"b:1","v":2.5,"late":"x"}\n',
  })
  const query = 'query in --select k,v,late --partition-by k --to parquet --split-size 1k -o out'
  await box.succeed([...query.split(' '), ...ON_YARN])
  expect(box.list('out')).toEqual(['_SUCCESS', 'k=a', 'k=b%3A1'])
  const { stdout } = await box.succeed(['query', 'out', '--select', 'k,v,late'])
  expect(stdout).toBe('a\t2\t\nb:1\t1\t\nb:1\t2.5\tx\n')
})
