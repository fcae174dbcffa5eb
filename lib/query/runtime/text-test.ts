// Compares a field with a constant text. The kernel does that for a whole column, on its bytes.

import { type Column, operandOf } from '../../kernel/column.js'
import {
  ENDS_WITH_TEST,
  EQUALS_TEST,
  INCLUDES_TEST,
  NOT_TESTED,
  STARTS_WITH_TEST,
} from '../../kernel/constants.js'
import type { Field } from './field.js'
import type { Spelling } from './spelling.js'

export const TEXT_TESTS = {
  equals: EQUALS_TEST,
  includes: INCLUDES_TEST,
  startsWith: STARTS_WITH_TEST,
  endsWith: ENDS_WITH_TEST,
}

export type TextTestName = keyof typeof TEXT_TESTS

/** For one field. Like any method, it is absent if the field is missing, but for `equals`. */
export function textTest({ equals }: Spelling, name: TextTestName, text: string) {
  const operand = operandOf(text)
  let tested: Column | undefined
  let results: Uint8Array | undefined

  function ofValue(field: Field): boolean | undefined {
    if (name !== 'equals') return field.text()?.[name](text)
    return text === '' ? field.value() === '' : equals(field.value(), text)
  }

  return (field: Field): boolean | undefined => {
    const { column } = field
    if (column !== tested) {
      tested = column
      results = operand && column.test(TEXT_TESTS[name], operand)
    }
    const result = results?.[field.cursor.row] ?? NOT_TESTED
    return result === NOT_TESTED ? ofValue(field) : result === 1
  }
}
