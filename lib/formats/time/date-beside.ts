/** The names of the fields that may hold the date of a time of day: `date` for `time`, and `start_date` for `start_time`. */
export function dateNamesFor(timeName: string): string[] {
  return ['date', 'day'].map((word) => timeName.replace(/time(?:stamp)?/i, word))
}
