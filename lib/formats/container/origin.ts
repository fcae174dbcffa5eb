// Which container wrote a file, as its path tells. Kubernetes' names never hold an underscore.

export interface Origin {
  readonly container?: string
  readonly pod?: string
  readonly namespace?: string
}

const NAME = '[a-z0-9][a-z0-9.-]{0,252}'
const ID = '[0-9a-f]'
/** What rotation and compression add. */
const SUFFIX = String.raw`\.log(?:[.-][^/]*)?$`

const PATHS = [
  // /var/log/containers/POD_NAMESPACE_CONTAINER-ID.log
  `(?<pod>${NAME})_(?<namespace>${NAME})_(?<container>${NAME})-${ID}{64}`,
  // /var/log/pods/NAMESPACE_POD_UID/CONTAINER/RESTARTS.log
  String.raw`(?<namespace>${NAME})_(?<pod>${NAME})_[0-9a-f-]{8,36}/(?<container>${NAME})/\d+`,
  // /var/lib/docker/containers/ID/ID-json.log, with the ID as short as `docker ps` has it
  `(?<container>${ID}{12})${ID}{52}-json`,
].map((path) => new RegExp(`(?:^|/)${path}${SUFFIX}`))

export function originOf(path = ''): Origin {
  for (const pattern of PATHS) {
    const names = pattern.exec(path.replaceAll('\\', '/'))?.groups
    if (names) return { container: names.container, pod: names.pod, namespace: names.namespace }
  }
  return {}
}
