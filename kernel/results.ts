// A function returns one number. Its other results are left here, for the caller to read before the next call.

export let secondResult: u32 = 0
export let thirdResult: u32 = 0

export function alsoReturn(second: u32, third: u32 = 0): void {
  secondResult = second
  thirdResult = third
}
