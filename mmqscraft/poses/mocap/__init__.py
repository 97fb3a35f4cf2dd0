"""Motion in three dimensions: (T, joints, 3) arrays with y up. A person who faces +z has their left at +x."""
