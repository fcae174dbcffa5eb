// Node's streams, with the type of their records. These must suit every @types/node that we support, so they add
// signatures before Node's own, in an intersection, and override none but the iterator.

import type stream from 'node:stream'
import type { Duplex, Readable } from 'node:stream'

/**
 * `pipeline` takes a stream only if it iterates over bytes. The compiler compares overloads with their type
 * parameters erased, and only then does this claim to. It adds nothing to `for await`, which joins all the overloads.
 */
type BytesIfErased<Erased> = 0 extends 1 & Erased ? NodeJS.AsyncIterator<Buffer> : unknown

/** A call takes the first overload, and inference the last. */
interface Iteration<T> {
  (): NodeJS.AsyncIterator<T>
  <Erased>(): BytesIfErased<Erased>
  (): NodeJS.AsyncIterator<T>
}

interface IterableReadable<T> extends Readable {
  [Symbol.asyncIterator]: Iteration<T>
}

interface IterableDuplex<T> extends Duplex {
  [Symbol.asyncIterator]: Iteration<T>
}

interface Abortable {
  signal?: AbortSignal
}

interface VisitOptions extends Abortable {
  concurrency?: number
}

type Visitor<T, Result> = (record: T, options?: Abortable) => Result | Promise<Result>

interface RecordMethods<T> {
  on(event: 'data', listener: (record: T) => void): this
  once(event: 'data', listener: (record: T) => void): this
  read(size?: number): T | null
  iterator(options?: { destroyOnReturn?: boolean }): NodeJS.AsyncIterator<T>
  compose<S extends DuplexOf<unknown>>(stream: S, options?: Abortable): S
  toArray(options?: Abortable): Promise<T[]>
  forEach(visit: Visitor<T, unknown>, options?: VisitOptions): Promise<void>
  some(test: Visitor<T, unknown>, options?: VisitOptions): Promise<boolean>
  every(test: Visitor<T, unknown>, options?: VisitOptions): Promise<boolean>
  find(test: Visitor<T, unknown>, options?: VisitOptions): Promise<T | undefined>
  filter<U extends T>(
    test: (record: T, options?: Abortable) => record is U,
    options?: VisitOptions,
  ): ReadableOf<U>
  filter(test: Visitor<T, unknown>, options?: VisitOptions): ReadableOf<T>
  map<U>(convert: Visitor<T, U>, options?: VisitOptions): ReadableOf<U>
  flatMap<U>(convert: Visitor<T, Iterable<U> | AsyncIterable<U>>, options?: VisitOptions): ReadableOf<U>
  drop(count: number, options?: Abortable): ReadableOf<T>
  take(count: number, options?: Abortable): ReadableOf<T>
  reduce<U>(
    fold: (total: U, record: T, options?: Abortable) => U | Promise<U>,
    initial: U,
    options?: Abortable,
  ): Promise<U>
}

/** An object-mode Readable whose records are known to be of type `T`. */
export type ReadableOf<T> = RecordMethods<T> & IterableReadable<T>

/** An object-mode Duplex that gives out records of type `T`. */
export type DuplexOf<T> = RecordMethods<T> & IterableDuplex<T>

/** From version 25, which added `stream.compose()`, @types/node has every `readable.compose()` return a Duplex. */
type Composed<S> = 'compose' extends keyof typeof stream ? Duplex : S

// Before that, its signature takes the type of our records for that of the stream, unless it has this overload.
declare module 'stream' {
  interface Stream {
    compose<S extends DuplexOf<unknown>>(stream: S, options?: Abortable): Composed<S>
  }
  interface Duplex {
    /** From version 25, it would otherwise inherit two that differ. */
    compose: Readable['compose']
  }
}
