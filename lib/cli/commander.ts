// The build links a copy of commander. Commands that are not linked must use that one, and not the package's.

export { Command, CommanderError, Option } from 'commander'
