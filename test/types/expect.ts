/** `exactly<T>()(value)` compiles only if the value's type is `T`. A wider or narrower type will not do, nor `any`. */
export declare function exactly<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: (<T>() => T extends Actual ? 1 : 2) extends <T>() => T extends Expected ? 1 : 2 ? [] : [never]
) => undefined
