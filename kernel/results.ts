// A function returns one number. What else a call has to say is left here, for the caller to read at once.

export let secondResult: u32 = 0
export let thirdResult: u32 = 0

export function alsoReturn(second: u32, third: u32 = 0): void {
  secondResult = second
  thirdResult = third
}
