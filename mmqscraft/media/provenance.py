"""The statement that a file is synthetic, in the forms that our formats hold."""

from mmqscraft import __version__

GENERATOR = f'mmqscraft {__version__}'
STATEMENT = 'Synthetic media made with mmqscraft. It is not a recording of a real event.'
# IPTC's term for real footage that a trained model has altered, which sites read to label an upload.
SOURCE_TYPE = 'http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia'
NAMESPACES = {
    'rdf': 'http://www.w3.org/1999/02/22-rdf-syntax-ns#',
    'dc': 'http://purl.org/dc/elements/1.1/',
    'xmp': 'http://ns.adobe.com/xap/1.0/',
    'Iptc4xmpExt': 'http://iptc.org/std/Iptc4xmpExt/2008-02-29/',
}
XMP = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF {' '.join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())}>
<rdf:Description rdf:about="">
<Iptc4xmpExt:DigitalSourceType>{SOURCE_TYPE}</Iptc4xmpExt:DigitalSourceType>
<xmp:CreatorTool>{GENERATOR}</xmp:CreatorTool>
<dc:description><rdf:Alt><rdf:li xml:lang="x-default">{STATEMENT}</rdf:li></rdf:Alt></dc:description>
</rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="r"?>""".encode()

# Matroska has no place for XMP, but takes any tag. MP4 keeps only the comment of these.
TAGS = {'comment': STATEMENT, 'digital_source_type': SOURCE_TYPE}
MP4_BOX = (24 + len(XMP)).to_bytes(4) + b'uuid' + bytes.fromhex('be7acfcb97a942e89c71999491e3afac') + XMP
# XMP's text is not cut into GIF's blocks. The falling run of bytes leads any reader that takes it so to the end.
GIF_EXTENSION = b'!\xff\x0bXMP DataXMP' + XMP + b'\x01' + bytes(range(255, -1, -1)) + b'\x00'
