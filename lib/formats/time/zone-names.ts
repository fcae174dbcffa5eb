// The abbreviations that programs print for time zones: those of the tz database, and the older ones that Java keeps.
// Names that are also common words of logs, such as GET for Georgia, are left out.

import { MINUTE_MS } from './calendar.js'

/** By hours ahead of UTC. */
const NAMES_BY_OFFSET: Record<string, string> = {
  '-10': 'HST',
  '-9': 'AKST HDT',
  '-8': 'PST AKDT',
  '-7': 'MST PDT',
  '-6': 'MDT',
  '-5': 'EST CDT COT PET',
  '-4': 'EDT BOT CLT VET',
  '-3.5': 'NST',
  '-3': 'ADT ART BRT CLST UYT',
  '-2.5': 'NDT',
  '-2': 'BRST',
  '0': 'UTC utc GMT gmt WET',
  '1': 'BST CET MET MEZ WAT WEST',
  '2': 'CAT CEST EET MEST MESZ SAST',
  '3': 'EAT EEST IDT MSK TRT',
  '3.5': 'IRST',
  '4': 'MSD',
  '4.5': 'IRDT',
  '5': 'PKT UZT YEKT',
  '5.75': 'NPT',
  '6': 'BDT',
  '6.5': 'MMT',
  '7': 'ICT WIB',
  '8': 'AWST HKT MYT PHT SGT WITA',
  '9': 'JST KST WIT',
  '9.5': 'ACST',
  '10': 'AEST ChST',
  '10.5': 'ACDT',
  '11': 'AEDT',
  '12': 'NZST',
  '13': 'NZDT',
}

/** What a name means in the zones that `where` matches. */
type LocalMeaning = readonly [hours: number, where: RegExp]

/**
 * Names that have other meanings. Those that are not above have no usual one. A zone settles a name only if it uses
 * that name itself: Paris shares an offset with Israel in summer, and says nothing about IST.
 */
const LOCAL_MEANINGS: Record<string, readonly LocalMeaning[]> = {
  AMT: [
    [-4, /^(?:America|Brazil)\//i],
    [4, /Yerevan/i],
  ],
  AST: [
    [-4, /^(?:America|Atlantic|Canada)\//i],
    [3, /Riyadh|Kuwait|Qatar|Bahrain|Baghdad|Aden/i],
  ],
  CDT: [[-4, /Havana|Cuba/i]],
  CST: [
    [-5, /Havana|Cuba/i],
    [-6, /^(?:America|US|Canada|Mexico)\/|^CST6CDT$/i],
    [8, /Shanghai|Chongqing|Harbin|Taipei|Maca[ou]|^PRC$|^ROC$/i],
  ],
  GST: [
    [4, /Dubai|Muscat/i],
    [-2, /South_Georgia/i],
  ],
  IST: [
    [5.5, /Kolkata|Calcutta|Colombo/i],
    [2, /Jerusalem|Tel_Aviv|Israel/i],
    [1, /Dublin|Eire/i],
  ],
  PST: [[8, /Manila/i]],
  SST: [
    [-11, /Pago_Pago|Midway|Samoa/i],
    [8, /Singapore/i],
  ],
}

const msOf = (hours: number) => 60 * MINUTE_MS * hours

const USUAL_OFFSETS = new Map(
  Object.entries(NAMES_BY_OFFSET).flatMap(([hours, names]) =>
    names.split(' ').map((name) => [name, msOf(+hours)] as const),
  ),
)

export const ZONE_NAMES = [...new Set([...USUAL_OFFSETS.keys(), ...Object.keys(LOCAL_MEANINGS)])]

/** How far one of `ZONE_NAMES` is ahead of UTC for a user in `timeZone`, or undefined if that does not settle it. */
export function offsetOfName(name: string, timeZone: string, fixedOffsetMs: number): number | undefined {
  const usual = USUAL_OFFSETS.get(name)
  const local = LOCAL_MEANINGS[name]?.find(
    ([hours, where]) => where.test(timeZone) || (usual === undefined && msOf(hours) === fixedOffsetMs),
  )
  return local ? msOf(local[0]) : usual
}
