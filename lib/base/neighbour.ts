/** Ends the name of the module that does a bundled file's computed imports, as if it lay beside that file. */
export const NEIGHBOUR_SUFFIX = '.riffle.mjs'
