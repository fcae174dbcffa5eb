// The XML of S3's requests and replies: elements that hold either text or other elements.

import { parseXml, XmlElement } from '@rgrove/parse-xml'

export type { XmlElement }

/** Undefined unless the text is a whole document. A slow reply may begin with spaces, which keep it alive. */
export function parseReply(text: string): XmlElement | undefined {
  try {
    return parseXml(text.trimStart()).root ?? undefined
  } catch {
    return undefined
  }
}

export function childrenOf(parent: XmlElement, name: string): XmlElement[] {
  return parent.children.filter((child): child is XmlElement => isNamed(child, name))
}

/** The text of a child, which is empty if there is none. */
export function textOf(parent: XmlElement | undefined, name: string): string {
  return parent?.children.find((child): child is XmlElement => isNamed(child, name))?.text ?? ''
}

function isNamed(node: unknown, name: string): boolean {
  return node instanceof XmlElement && node.name === name
}

/** An element with text, or with a list of elements. */
export function element(name: string, content: string | number | readonly string[]): string {
  const escaped = (text: string) => text.replace(/[&<>\r\n]/g, (char) => `&#${char.charCodeAt(0)};`)
  return `<${name}>${typeof content === 'object' ? content.join('') : escaped(String(content))}</${name}>`
}
