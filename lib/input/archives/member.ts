// The plain JSON that says where in an archive a file's bytes are.

/** Bytes that can only be made from their start: the content of a compressed tar, or one member of a zip. */
export interface PackedStream {
  /** New at each listing, so that nothing that was read from an earlier file of this name is used again. */
  readonly id: string
  /** The name of a built-in codec. In a zip, `deflate` has no zlib header. */
  readonly codec: string | null
  /** How many of its plain bytes are wanted. */
  readonly size: number
  readonly zip?: ZipPlace
}

export interface ZipPlace {
  /** The offset of the member's local header. */
  readonly headerAt: number
  readonly storedBytes: number
  /** Absent if the member is cut short. */
  readonly crc?: number
}

/** Where a member lies in its archive. */
export interface MemberPlace {
  /** Of its first byte in `stream` or, if it has none, in the archive itself. */
  readonly offset: number
  readonly stream?: PackedStream
  /** Why there are no more bytes than its size says. It is thrown once those have been read. */
  readonly fault?: { readonly problem: string; readonly isDamage: boolean }
}

/** A file or a link, as an archive lists it. */
export interface Entry extends MemberPlace {
  readonly path: string
  readonly size: number
  readonly modifiedMs?: number
  /** A hard link's target is a path in the archive, and a symbolic link's is relative to the link's folder. */
  readonly link?: { readonly target: string; readonly isHard: boolean }
}

/** An archive's entries, in the order in which they are stored. */
export interface Contents {
  readonly entries: readonly Entry[]
  /** What ended the listing early. A last entry that it cut has it as its `fault` too. */
  readonly damage?: string
}
