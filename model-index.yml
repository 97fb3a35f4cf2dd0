Import:
- mmqscraft/.mim/metafile.yml
