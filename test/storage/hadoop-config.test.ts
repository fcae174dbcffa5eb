// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Hadoop's variables look like JavaScript's
import { expect, test } from 'vitest'
import { hadoopConfigFolder, readHadoopConfig } from '../../dist/lib/storage/hadoop-config.js'
import { configFolder } from './hadoop-folder.js'

const read = (settings, files = {}, env = {}) =>
  readHadoopConfig({ HADOOP_CONF_DIR: configFolder(settings, files), ...env })

test('HADOOP_CONF_DIR comes before HADOOP_HOME', () => {
  expect(hadoopConfigFolder({ HADOOP_CONF_DIR: '/conf', HADOOP_HOME: '/home' })).toBe('/conf')
  expect(hadoopConfigFolder({ HADOOP_HOME: '/opt/hadoop' })).toBe('/opt/hadoop/etc/hadoop')
  expect(readHadoopConfig({}).get('fs.defaultFS')).toBeUndefined()
})

test('reads files as administrators write them', () => {
  const config = read(
    { overridden: 'core' },
    {
      'hdfs-site.xml': `\ufeff<?xml version="1.0"?>\r
        <?xml-stylesheet type="text/xsl" href="configuration.xsl"?>\r
        <configuration xmlns:xi="http://www.w3.org/2001/XInclude">\r
          <property><name> overridden </name><value>\r\n hdfs \r\n</value></property>
          <!-- <property><name>commented</name><value>x</value></property> -->
          <property><name>fixed</name><value>a &amp; <![CDATA[<b>]]></value><final>true</final></property>
          <property name="ids" value="nn1, nn2,"/>
          <xi:include href="more.xml"/>
          <xi:include href="absent.xml"><xi:fallback/></xi:include>
        </configuration>`,
      'more.xml':
        '<configuration><property name="fixed" value="no"/><property name="more" value="1"/></configuration>',
    },
  )
  expect(['overridden', 'commented', 'fixed', 'more'].map(config.get)).toEqual([
    'hdfs',
    undefined,
    'a & <b>',
    '1',
  ])
  expect(config.list('ids')).toEqual(['nn1', 'nn2'])
})

test('fills in variables', () => {
  const settings = { host: '${env.NN}', url: '${unset}/${host}:${env.PORT:-8020}', loop: '${loop}${loop}' }
  const config = read(settings, {}, { NN: 'nn', PORT: '' })
  expect(config.get('url')).toBe('${unset}/nn:8020')
  expect(() => config.get('loop')).toThrow('loop refers to itself')
})

test('a broken file is named, and not quoted', () => {
  const broken = () => read({}, { 'hdfs-site.xml': '<configuration>\n<value>secret</wrong>' })
  expect(broken).toThrow(/hdfs-site\.xml: .*line 2/)
  expect(broken).not.toThrow('secret')
  const looping = '<configuration><xi:include href="hdfs-site.xml"/></configuration>'
  expect(() => read({}, { 'hdfs-site.xml': looping })).toThrow('includes itself')
})
