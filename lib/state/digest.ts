// Every input byte passes through here, so the digest is GMAC, which runs several times as fast as SHA-256.
// It is a keyed hash: two contents of up to a terabyte collide with a chance below 2^-90, unless whoever chose
// them could read the state folder, which holds both the key and the digests.

import { type CipherGCM, createCipheriv, randomBytes } from 'node:crypto'

const NONCE = Buffer.alloc(12)

export function newSecret(): string {
  return randomBytes(16).toString('hex')
}

/** The digest of some bytes, however they were cut into chunks. */
export class Digest {
  private readonly mac: CipherGCM

  constructor(secret: string) {
    this.mac = createCipheriv('aes-128-gcm', Buffer.from(secret, 'hex'), NONCE)
  }

  add(bytes: Uint8Array): this {
    this.mac.setAAD(bytes)
    return this
  }

  /** Call once. */
  finish(): string {
    this.mac.final()
    return this.mac.getAuthTag().toString('base64url')
  }
}
