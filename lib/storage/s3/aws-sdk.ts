// All that is used of AWS's SDK. The build replaces this module with a bundle, so that the version which was tested
// is the one that runs: the SDK's packages depend on each other by ranges, and later ones need a later Node.

export { fromIni } from '@aws-sdk/credential-provider-ini'
export { defaultProvider } from '@aws-sdk/credential-provider-node'
export { loadSharedConfigFiles } from '@smithy/core/config'
