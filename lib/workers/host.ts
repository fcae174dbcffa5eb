import type { FromSupervisor, ToSupervisor } from './protocol.js'

/** Where a pool's workers are: in a supervisor's process, or in the pool's own thread. */
export interface Host {
  send(message: ToSupervisor): void
  /** Ends the workers, and all that they started. Resolves once they are gone. */
  end(): Promise<void>
}

/** What a host tells its pool, never before it has been returned. */
export interface HostEvents {
  message(message: FromSupervisor): void
  /** `how` is a signal, an exit code or an error. */
  ended(how: string): void
}
