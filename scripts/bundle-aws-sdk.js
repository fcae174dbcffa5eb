// Replaces the module that names AWS's SDK with a bundle of it. So the package does not depend on the SDK, whose later
// releases need a later Node. Each source of credentials is a file of its own, which is loaded only if it is tried.

import { build } from 'rolldown'
import { licencesOf } from './licences.js'

const FOLDER = 'dist/lib/storage/s3'

await build({
  input: `${FOLDER}/aws-sdk.js`,
  platform: 'node',
  resolve: { mainFields: ['module', 'main'], conditionNames: ['module', 'node', 'import'] },
  // The warning is about those later releases.
  transform: { define: { 'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"' } },
  plugins: [
    {
      name: 'licences',
      generateBundle(_, chunks) {
        const paths = Object.values(chunks).flatMap(({ moduleIds }) => moduleIds)
        chunks['aws-sdk.js'].code += licencesOf(paths).join('\n')
      },
    },
  ],
  output: { dir: FOLDER, chunkFileNames: 'aws-sdk/[name].js' },
})
