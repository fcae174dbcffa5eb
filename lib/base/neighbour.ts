/** The suffix of the virtual module, beside a bundled file, that resolves that file's computed imports. */
export const NEIGHBOUR_SUFFIX = '.riffle.mjs'
